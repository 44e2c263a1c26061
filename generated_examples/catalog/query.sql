SELECT sku, title, barcode, units, vendor, price
FROM product LEFT JOIN pack USING (sku) LEFT JOIN offer USING (barcode)
ORDER BY sku, barcode, vendor
