<?xml version="1.0" encoding="UTF-8"?>
<catalog xmlns="urn:example:catalog">
  <product sku="10" offers="2">
    <title>Nuts &amp; bolts</title>
    <pack barcode="0401" units="50">
      <offer currency="EUR">
        <vendor>Harbour Tools</vendor>
        <price>3.20</price>
      </offer>
      <offer currency="EUR">
        <vendor>Northern Fixings</vendor>
        <price>2.95</price>
      </offer>
    </pack>
    <pack barcode="0402" units="500"/>
  </product>
  <product sku="20" offers="1">
    <title>Wood glue</title>
    <pack barcode="0777">
      <offer currency="EUR">
        <vendor>Harbour Tools</vendor>
        <price>6.50</price>
      </offer>
    </pack>
  </product>
  <product sku="30" offers="0">
    <title>Sandpaper</title>
  </product>
</catalog>
