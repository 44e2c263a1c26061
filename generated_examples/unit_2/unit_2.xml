<readings>
  <day>2031-01-01</day><wind>4.5</wind><snow>12</snow>
  <day>2031-01-02</day><snow>30</snow>
  <day>2031-01-03</day><wind>11.2</wind>
</readings>
