<XMLLOADFORMAT NODE="garden">
  <TABLELIST>
    <TABLE NAME="trees">
      <ROW NODE="tree">
        <COLUMNLIST>
          <COLUMN ATTR="tag"/>
          <COLUMN NODE="species"/>
          <COLUMN NODE="age"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
