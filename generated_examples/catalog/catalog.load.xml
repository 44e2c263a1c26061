<?xml version="1.0" encoding="UTF-8"?>
<XMLLOADFORMAT NODE="catalog">
  <TABLELIST>
    <TABLE NAME="product">
      <ROW NODE="product" KEY="sku">
        <COLUMNLIST>
          <COLUMN ATTR="sku"/>
          <COLUMN ATTR="offers" COUNT="offer"/>
          <COLUMN NODE="title"/>
        </COLUMNLIST>
        <TABLELIST>
          <TABLE NAME="pack">
            <ROW NODE="pack" KEY="barcode">
              <COLUMNLIST>
                <COLUMN ATTR="barcode"/>
                <COLUMN ATTR="units"/>
              </COLUMNLIST>
              <TABLELIST>
                <TABLE NAME="offer">
                  <ROW NODE="offer">
                    <COLUMNLIST>
                      <COLUMN ATTR="currency" VALUE="EUR"/>
                      <COLUMN NODE="vendor"/>
                      <COLUMN NODE="price"/>
                    </COLUMNLIST>
                  </ROW>
                </TABLE>
              </TABLELIST>
            </ROW>
          </TABLE>
        </TABLELIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
