<shop>
  <order>
    <placed>2031-01-02T03:04:05Z</placed><total>30.75</total><tag>gift</tag><tag>rush</tag>
  </order>
  <order>
    <placed>2031-01-03T00:00:00Z</placed><total>7.25</total><tag>bulk</tag>
  </order>
</shop>
