<?xml version="1.0" encoding="UTF-8"?>
<orders xmlns="urn:example:orders" shop="north">
  <order number="1001">
    <placed>2031-03-04T09:15:00Z</placed>
    <customer>
      <company>Salt &amp; Timber</company>
      <postcode>01067</postcode>
    </customer>
    <tag>gift</tag>
    <tag>express</tag>
    <line><sku>MUG-12</sku><quantity>2</quantity><price>7.50</price></line>
    <line><sku>TEA-03</sku><quantity>1</quantity><price>12.95</price></line>
  </order>
  <order number="1002">
    <placed>2031-03-04T16:40:00+01:00</placed>
    <customer>
      <company>Café Brûlé</company>
      <postcode>8001</postcode>
    </customer>
    <line><sku>TEA-03</sku><quantity>40</quantity><price currency="CHF">11.20</price></line>
  </order>
</orders>
