<export>
  <readings station="North Ridge">
    <day>2031-01-01</day><wind>4.5</wind>
    <day>2031-01-02</day>
    <day>2031-01-03</day><wind>11.2</wind>
  </readings>
</export>
