<XMLLOADFORMAT NODE="weather">
  <TABLELIST>
    <TABLE NAME="days">
      <ROW UNIT="2">
        <COLUMNLIST>
          <COLUMN NODE="day" TYPE="date"/>
          <COLUMN NODE="rain" TYPE="integer"/>
          <COLUMN NODE="frost" TYPE="boolean"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
