<?xml version="1.0" encoding="UTF-8"?>
<XMLLOADFORMAT NODE="contacts">
  <TABLELIST>
    <TABLE NAME="contact">
      <ROW NODE="contact">
        <COLUMNLIST>
          <COLUMN NODE="name"/>
          <COLUMN NODE="company"/>
          <COLUMN NODE="street"/>
          <COLUMN NODE="town"/>
          <COLUMN NODE="region"/>
          <COLUMN NODE="country"/>
          <COLUMN NODE="phone"/>
          <COLUMN NODE="email"/>
          <COLUMN NODE="website"/>
          <COLUMN NODE="floor"/>
          <COLUMN NODE="room"/>
          <COLUMN NODE="visits"/>
          <COLUMN NODE="orders"/>
          <COLUMN NODE="points"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</XMLLOADFORMAT>
