<?xml version="1.0" encoding="UTF-8"?>
<payments version="2" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <payment>
    <due>2031-03-01</due>
    <amount currency="EUR">1250.00</amount>
    <iban>XX00EXAMPLE0001</iban>
    <note>Rent for March</note>
  </payment>
  <payment>
    <due xsi:nil="true"/>
    <amount currency="GBP">19.90</amount>
    <card>0042</card>
    <till xmlns="urn:example:shop">7</till>
  </payment>
</payments>
