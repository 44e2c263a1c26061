<?xml version="1.0" encoding="UTF-8"?>
<XMLLOADFORMAT NODE="shop" UNMAPPED="error">
  <TABLELIST>
    <TABLE NAME="order">
      <ROW NODE="order">
        <COLUMNLIST>
          <COLUMN NAME="placed" NODE="placed"/>
          <COLUMN NAME="total" NODE="total"/>
          <COLUMN NAME="tag" NODE="tag"/>
        </COLUMNLIST>
        <TABLELIST>
          <TABLE NAME="order_line">
            <ROW NODE="line">
              <COLUMNLIST>
                <COLUMN NAME="sku" NODE="sku"/>
                <COLUMN NAME="price" NODE="price"/>
              </COLUMNLIST>
            </ROW>
          </TABLE>
        </TABLELIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
