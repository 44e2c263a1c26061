<?xml version="1.0" encoding="UTF-8"?>
<XMLLOADFORMAT NODE="readings">
  <TABLELIST>
    <TABLE NAME="reading">
      <ROW NODE="reading">
        <COLUMNLIST>
          <COLUMN ATTR="id"/>
          <COLUMN ATTR="station"/>
          <COLUMN ATTR="at"/>
          <COLUMN ATTR="state"/>
          <COLUMN ATTR="samples"/>
          <COLUMN ATTR="checked"/>
          <COLUMN ATTR="battery"/>
          <COLUMN ATTR="remark"/>
          <COLUMN NAME="level"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
