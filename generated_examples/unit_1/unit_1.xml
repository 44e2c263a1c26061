<station>
  <name>North Ridge</name>
  <altitude>1840</altitude>
  <sensor>wind</sensor>
  <sensor>snow</sensor>
</station>
