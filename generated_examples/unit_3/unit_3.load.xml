<XMLLOADFORMAT NODE="export" UNMAPPED="error">
  <TABLELIST>
    <TABLE NAME="readings">
      <ROW UNIT="3">
        <COLUMNLIST>
          <COLUMN NODE="readings" ATTR="station" NAME="station"/>
          <COLUMN NODE="readings/day"/>
          <COLUMN NODE="readings/wind"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
