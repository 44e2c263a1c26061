<XMLLOADFORMAT NODE="payments">
  <TABLELIST>
    <TABLE NAME="payments">
      <ROW NODE="payment">
        <COLUMNLIST>
          <COLUMN NODE="due"/>
          <COLUMN NODE="amount"/>
          <COLUMN NODE="amount" ATTR="currency" NAME="currency"/>
          <COLUMN NODE="iban"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
