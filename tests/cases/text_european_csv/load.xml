<TEXTLOADFORMAT>
  <TABLELIST>
    <TABLE NAME="seeds">
      <ROW DELIMITER="{EOL}">
        <COLUMNLIST SEPARATOR=";" QUOTE="&quot;" HEADER="true">
          <COLUMN FIELD="Seed"/>
          <COLUMN FIELD="Sown" FORMAT="%d.%m.%Y"/>
          <COLUMN FIELD="Grams" TYPE="double" DECIMAL="," THOUSANDS="."/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</TEXTLOADFORMAT>
