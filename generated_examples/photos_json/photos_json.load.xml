<?xml version="1.0" encoding="UTF-8"?>
<JSONLOADFORMAT UNMAPPED="error">
  <TABLELIST>
    <TABLE NAME="photos">
      <ROW NODE="photos" KEY="file">
        <COLUMNLIST>
          <COLUMN NODE="file"/>
          <COLUMN NODE="taken" TYPE="date"/>
          <COLUMN NODE="albums" LIST="true"/>
          <COLUMN NODE="tags" LIST="true"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</JSONLOADFORMAT>
