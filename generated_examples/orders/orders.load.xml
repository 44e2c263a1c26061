<XMLLOADFORMAT NODE="orders" UNMAPPED="error">
  <TABLELIST>
    <TABLE NAME="orders">
      <ROW NODE="order" KEY="number">
        <COLUMNLIST>
          <COLUMN ATTR="number"/>
          <COLUMN NODE=".." ATTR="shop" NAME="shop"/>
          <COLUMN NODE="placed"/>
          <COLUMN NODE="customer/company"/>
          <COLUMN NODE="customer/postcode"/>
          <COLUMN NODE="tag" NAME="tags"/>
        </COLUMNLIST>
        <TABLELIST>
          <TABLE NAME="lines">
            <ROW NODE="line">
              <COLUMNLIST TYPE="BOTH"/>
            </ROW>
          </TABLE>
        </TABLELIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
