<?xml version="1.0" encoding="UTF-8"?>
<!-- A tag marks each record. The account stands above the records that belong to it. -->
<TEXTLOADFORMAT>
  <TABLELIST>
    <TABLE NAME="transactions">
      <ROW TAG="STMTTRN" KEY="reference">
        <COLUMNLIST>
          <COLUMN NAME="reference" TAG="FITID"/>
          <COLUMN NAME="account" TAG="ACCTID" OUTER="true"/>
          <COLUMN NAME="posted" TAG="DTPOSTED" FORMAT="ofx" ZONE="UTC"/>
          <COLUMN NAME="amount" TAG="TRNAMT" TYPE="decimal"/>
          <COLUMN NAME="payee" TAG="NAME"/>
        </COLUMNLIST>
      </ROW>
    </TABLE>
  </TABLELIST>
</TEXTLOADFORMAT>
