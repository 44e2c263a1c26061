<?xml version="1.0" encoding="UTF-8"?>
<!-- No fixed text marks a record: the caller's function, in rules.py, finds each start. -->
<TEXTLOADFORMAT>
  <TABLELIST>
    <TABLE NAME="books">
      <ROW PREDICATE="is_new_record" SKIP="1" KEY="number">
        <COLUMNLIST>
          <COLUMN NAME="number" SPAN="1-6" TYPE="integer"/>
          <COLUMN NAME="title" PATTERN="\A\d+ (.*)"/>
          <COLUMN NAME="condition" PATTERN="\n([^.]+)"/>
          <COLUMN NAME="remarks" PATTERN="(?s)\n[^.]+\.(.*)"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</TEXTLOADFORMAT>
