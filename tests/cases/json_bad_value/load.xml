<JSONLOADFORMAT>
  <TABLELIST>
    <TABLE NAME="hives">
      <ROW NODE="hives">
        <COLUMNLIST>
          <COLUMN NODE="name"/>
        </COLUMNLIST>
        <TABLELIST>
          <TABLE NAME="harvests">
            <ROW NODE="harvests">
              <COLUMNLIST>
                <COLUMN NODE="year" TYPE="integer"/>
                <COLUMN NODE="jars" TYPE="integer"/>
              </COLUMNLIST>
            </ROW>
          </TABLE>
        </TABLELIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</JSONLOADFORMAT>
