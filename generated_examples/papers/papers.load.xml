<?xml version="1.0" encoding="UTF-8"?>
<!-- A special character begins each record. Inside quotes it is only text. -->
<TEXTLOADFORMAT UNMAPPED="error">
  <TABLELIST>
    <TABLE NAME="papers">
      <ROW DELIMITER="@">
        <COLUMNLIST SEPARATOR="," ASSIGN="=" QUOTE='"'>
          <COLUMN NAME="author" FIELD="Author"/>
          <COLUMN NAME="title" FIELD="Title"/>
          <COLUMN NAME="contact" FIELD="Contact"/>
          <COLUMN NAME="keywords" FIELD="Keyword" LIST="true"/>
          <COLUMN NAME="year" FIELD="Year" TYPE="integer"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</TEXTLOADFORMAT>
