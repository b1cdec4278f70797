-- star, brands in a month
SELECT i_brand, sum(ss_net_paid) paid
FROM store_sales, date_dim, item
WHERE ss_sold_date_sk = d_date_sk AND ss_item_sk = i_item_sk AND d_year = 2001 AND d_moy = 3 AND i_category = 'Music'
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 50;

-- star, five dimensions
SELECT s_store_name, i_class, count(*) sales, sum(ss_coupon_amt) coupons
FROM store_sales, date_dim, item, store, promotion, household_demographics
WHERE ss_sold_date_sk = d_date_sk AND ss_item_sk = i_item_sk AND ss_store_sk = s_store_sk AND ss_promo_sk = p_promo_sk
  AND ss_hdemo_sk = hd_demo_sk AND d_year = 1999 AND p_channel_tv = 'N' AND hd_vehicle_count >= 2 AND i_current_price > 40
GROUP BY 1, 2 ORDER BY 1, 2;

-- star, rollup
SELECT w_warehouse_name, i_category, sum(cs_net_profit) profit
FROM catalog_sales, date_dim, item, warehouse
WHERE cs_ship_date_sk = d_date_sk AND cs_item_sk = i_item_sk AND cs_warehouse_sk = w_warehouse_sk AND d_qoy = 2 AND d_year = 2002
GROUP BY ROLLUP (w_warehouse_name, i_category) ORDER BY 3, 1, 2;

-- demographics, filtered
SELECT i_category, sum(ss_quantity) quantity
FROM store_sales, customer_demographics, item
WHERE ss_cdemo_sk = cd_demo_sk AND ss_item_sk = i_item_sk AND cd_gender = 'F' AND cd_education_status = 'Primary'
GROUP BY 1 ORDER BY 1;

-- demographics, whole
SELECT cd_credit_rating, cd_marital_status, sum(cs_net_paid) paid
FROM catalog_sales, customer_demographics, date_dim
WHERE cs_bill_cdemo_sk = cd_demo_sk AND cs_sold_date_sk = d_date_sk AND d_year = 2000
GROUP BY 1, 2 ORDER BY 1, 2;

-- demographics, twice
SELECT bought.cd_marital_status, now.cd_marital_status, count(*) sales
FROM store_sales, customer, customer_demographics bought, customer_demographics now
WHERE ss_customer_sk = c_customer_sk AND ss_cdemo_sk = bought.cd_demo_sk AND c_current_cdemo_sk = now.cd_demo_sk
  AND ss_sales_price > 150
GROUP BY 1, 2 ORDER BY 1, 2;

-- customers, by state
SELECT ca_state, count(*) sales, sum(ss_net_paid) paid
FROM store_sales, customer, customer_address
WHERE ss_customer_sk = c_customer_sk AND c_current_addr_sk = ca_address_sk AND c_birth_year < 1960
GROUP BY 1 ORDER BY 1;

-- customers, wide
SELECT c_customer_id, c_first_name, c_last_name, c_email_address, c_birth_country, sum(ws_net_paid) paid
FROM web_sales, customer, date_dim
WHERE ws_bill_customer_sk = c_customer_sk AND ws_sold_date_sk = d_date_sk AND d_year = 2002
GROUP BY 1, 2, 3, 4, 5 ORDER BY 6 DESC, 1 LIMIT 50;

-- customers, pattern
SELECT ca_county, sum(cs_ext_ship_cost) shipping
FROM catalog_sales, customer, customer_address, item
WHERE cs_ship_customer_sk = c_customer_sk AND c_current_addr_sk = ca_address_sk AND cs_item_sk = i_item_sk
  AND c_email_address LIKE '%.edu' AND substr(ca_zip, 1, 1) IN ('3', '7') AND i_item_desc LIKE '%new%'
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 50;

-- exists, two channels
SELECT cd_education_status, count(*) customers
FROM customer c, customer_demographics
WHERE c_current_cdemo_sk = cd_demo_sk
  AND EXISTS (SELECT 1 FROM web_sales, date_dim
              WHERE ws_bill_customer_sk = c.c_customer_sk AND ws_sold_date_sk = d_date_sk AND d_year = 2001)
  AND NOT EXISTS (SELECT 1 FROM catalog_sales, date_dim
                  WHERE cs_bill_customer_sk = c.c_customer_sk AND cs_sold_date_sk = d_date_sk AND d_year = 2001)
GROUP BY 1 ORDER BY 1;

-- exists, whole demographics
SELECT cd_gender, cd_marital_status, cd_education_status, cd_credit_rating, cd_purchase_estimate, cd_dep_count,
  cd_dep_employed_count, cd_dep_college_count, count(*) customers
FROM customer c, customer_address, customer_demographics
WHERE c_current_addr_sk = ca_address_sk AND c_current_cdemo_sk = cd_demo_sk AND ca_state IN ('OH', 'WA')
  AND EXISTS (SELECT 1 FROM store_sales, date_dim
              WHERE ss_customer_sk = c.c_customer_sk AND ss_sold_date_sk = d_date_sk AND d_year = 2000 AND d_qoy = 1)
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8 ORDER BY 1, 2, 3, 4, 5, 6, 7, 8 LIMIT 50;

-- exists, orders never returned
SELECT w_warehouse_name, count(*) lines
FROM web_sales s, warehouse
WHERE ws_warehouse_sk = w_warehouse_sk AND NOT EXISTS (SELECT 1 FROM web_returns WHERE wr_order_number = s.ws_order_number)
GROUP BY 1 ORDER BY 1;

-- in, much returned items
SELECT d_year, sum(ss_net_profit) profit
FROM store_sales, date_dim
WHERE ss_sold_date_sk = d_date_sk
  AND ss_item_sk IN (SELECT cr_item_sk FROM catalog_returns GROUP BY 1 HAVING sum(cr_return_quantity) > 500)
GROUP BY 1 ORDER BY 1;

-- self-join, years
WITH yearly AS (
  SELECT c_customer_id id, d_year y, sum(cs_net_paid) paid
  FROM catalog_sales, customer, date_dim
  WHERE cs_bill_customer_sk = c_customer_sk AND cs_sold_date_sk = d_date_sk GROUP BY 1, 2)
SELECT a.id, b.paid - a.paid growth FROM yearly a, yearly b
WHERE a.id = b.id AND a.y = 1999 AND b.y = 2000 ORDER BY 2 DESC, 1 LIMIT 50;

-- self-join, above the average
WITH refunds AS (
  SELECT sr_customer_sk customer, sr_reason_sk reason, sum(sr_net_loss) loss
  FROM store_returns, date_dim WHERE sr_returned_date_sk = d_date_sk AND d_dow = 1 GROUP BY 1, 2)
SELECT c_last_name, c_customer_id, loss FROM refunds r, customer
WHERE customer = c_customer_sk AND loss > (SELECT 3 * avg(loss) FROM refunds WHERE reason = r.reason)
ORDER BY 3 DESC, 2 LIMIT 50;

-- returns, inner
SELECT i_category, sum(sr_return_amt) returned, sum(ss_net_paid) paid
FROM store_sales, store_returns, item
WHERE ss_ticket_number = sr_ticket_number AND ss_item_sk = sr_item_sk AND ss_item_sk = i_item_sk
GROUP BY 1 ORDER BY 1;

-- returns, outer
SELECT d_year, w_warehouse_name, sum(cs_net_profit - coalesce(cr_net_loss, 0)) profit
FROM catalog_sales
LEFT JOIN catalog_returns ON cs_order_number = cr_order_number AND cs_item_sk = cr_item_sk
JOIN date_dim ON cs_sold_date_sk = d_date_sk
JOIN warehouse ON cs_warehouse_sk = w_warehouse_sk
GROUP BY 1, 2 ORDER BY 1, 2;

-- returns, bought again
SELECT s_store_name, count(*) again
FROM store_sales, store_returns, web_sales, store, date_dim
WHERE ss_ticket_number = sr_ticket_number AND ss_item_sk = sr_item_sk AND sr_customer_sk = ws_bill_customer_sk
  AND sr_item_sk = ws_item_sk AND ss_store_sk = s_store_sk AND ss_sold_date_sk = d_date_sk AND d_year IN (2000, 2001)
GROUP BY 1 ORDER BY 1;

-- range, partitions
SELECT i_class, count(*) both_channels
FROM store_sales s, catalog_sales c, item
WHERE s.period BETWEEN 200103 AND 200108 AND c.period = 200106
  AND ss_customer_sk = cs_bill_customer_sk AND cs_item_sk = i_item_sk
GROUP BY 1 ORDER BY 1;

-- range, three channels
SELECT ca_state, sum(paid) paid
FROM (SELECT ss_sold_date_sk day, ss_addr_sk address, ss_net_paid paid FROM store_sales
      UNION ALL SELECT cs_sold_date_sk, cs_bill_addr_sk, cs_net_paid FROM catalog_sales
      UNION ALL SELECT ws_sold_date_sk, ws_bill_addr_sk, ws_net_paid FROM web_sales), date_dim, customer_address
WHERE day = d_date_sk AND address = ca_address_sk AND d_date BETWEEN date'2000-11-20' AND date'2000-12-24'
GROUP BY 1 ORDER BY 1;

-- range, intersect
SELECT count(*) FROM (
  SELECT c_last_name, c_birth_year FROM store_sales, customer
  WHERE ss_customer_sk = c_customer_sk AND period >= 200207
  INTERSECT
  SELECT c_last_name, c_birth_year FROM web_sales, customer
  WHERE ws_bill_customer_sk = c_customer_sk AND period >= 200207);
