<XMLLOADFORMAT NODE="garden">
  <TABLELIST>
    <TABLE NAME="beds">
      <ROW NODE="bed" KEY="name">
        <COLUMNLIST>
          <COLUMN ATTR="name"/>
          <COLUMN NODE=".." ATTR="site"/>
        </COLUMNLIST>
        <TABLELIST>
          <TABLE NAME="plants">
            <ROW NODE="plant">
              <COLUMNLIST>
                <COLUMN NAME="plant"/>
                <COLUMN ATTR="count" TYPE="integer"/>
              </COLUMNLIST>
            </ROW>
          </TABLE>
        </TABLELIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
