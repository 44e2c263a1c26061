<XMLLOADFORMAT NODE="station" UNMAPPED="error">
  <TABLELIST>
    <TABLE NAME="stations">
      <ROW UNIT="1">
        <COLUMNLIST>
          <COLUMN NODE="name"/>
          <COLUMN NODE="altitude"/>
          <COLUMN NODE="sensor" NAME="sensors"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
