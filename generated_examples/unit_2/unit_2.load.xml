<XMLLOADFORMAT NODE="readings" UNMAPPED="error">
  <TABLELIST>
    <TABLE NAME="readings">
      <ROW UNIT="2">
        <COLUMNLIST>
          <COLUMN NODE="day"/>
          <COLUMN NODE="wind"/>
          <COLUMN NODE="snow"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
