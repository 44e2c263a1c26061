<?xml version="1.0" encoding="UTF-8"?>
<XMLLOADFORMAT NODE="shop" UNMAPPED="error">
  <TABLELIST>
    <TABLE NAME="order">
      <ROW NODE="order">
        <COLUMNLIST>
          <COLUMN NAME="placed" NODE="placed" TYPE="datetime" LIST="false"/>
          <COLUMN NAME="total" NODE="total" TYPE="decimal" LIST="false"/>
          <COLUMN NAME="tag" NODE="tag" TYPE="string" LIST="true"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
