<?xml version="1.0" encoding="UTF-8"?>
<XMLLOADFORMAT NODE="payments">
  <TABLELIST>
    <TABLE NAME="batch">
      <ROW NODE="batch" KEY="batch">
        <COLUMNLIST>
          <COLUMN ATTR="id" NAME="batch"/>
          <COLUMN NODE="count" COUNT="payment"/>
          <COLUMN NODE="sum" SUM="payment/amount"/>
          <COLUMN NODE="due"/>
        </COLUMNLIST>
        <TABLELIST>
          <TABLE NAME="payment">
            <ROW NODE="payment">
              <COLUMNLIST>
                <COLUMN NODE="reference"/>
                <COLUMN NODE="amount" ATTR="currency" NAME="currency"/>
                <COLUMN NODE="amount"/>
                <COLUMN NODE="booked"/>
                <COLUMN NODE="creditor/name"/>
                <COLUMN NODE="creditor/town"/>
                <COLUMN NODE="creditor/iban"/>
                <COLUMN NODE="note"/>
              </COLUMNLIST>
            </ROW>
          </TABLE>
        </TABLELIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
