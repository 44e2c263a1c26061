<weather>
  <day>2031-03-01</day><rain>4</rain><frost>1</frost>
  <day>2031-03-02</day><frost>false</frost>
</weather>
