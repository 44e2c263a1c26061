<?xml version="1.0" encoding="UTF-8"?>
<XMLLOADFORMAT NODE="catalogue" UNMAPPED="error">
  <TABLELIST>
    <TABLE NAME="photos">
      <ROW NODE="photo" KEY="file">
        <COLUMNLIST>
          <COLUMN NODE="file"/>
          <COLUMN NODE="taken"/>
          <COLUMN NODE="albums"/>
          <COLUMN NODE="tags"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
