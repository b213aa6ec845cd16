CREATE SEQUENCE tickets START WITH 100 INCREMENT BY 5 NOCACHE
GO
CREATE TABLE customers (
  id int unsigned AUTO_INCREMENT PRIMARY KEY,
  name varchar(40) CHARACTER SET latin1 NOT NULL COMMENT 'it''s, (a) name',
  mood enum('sad', 'a,b') DEFAULT 'sad',
  flags bit(5) DEFAULT b'101',
  ticket bigint DEFAULT NEXT VALUE FOR tickets,
  seen timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3),
  since timestamp NULL DEFAULT '2020-01-01 00:00:00',
  details json,
  notes text,
  secret int INVISIBLE DEFAULT 7,
  place point NOT NULL DEFAULT POINT(1, 2),
  shout varchar(40) AS (UPPER(name)) STORED,
  twice int AS (ticket * 2) VIRTUAL,
  UNIQUE KEY by_name (name), KEY by_start (notes(10), seen DESC) COMMENT 'a prefix', FULLTEXT KEY by_words (notes), SPATIAL KEY by_place (place),
  CONSTRAINT named CHECK (name <> '')
) COMMENT 'who buys'
GO
INSERT INTO customers (name, details, notes) VALUES ('Zoë', '{"a": 1}', 'a\\b\tc'), ('Bo', NULL, NULL), ('Cy', NULL, '')
GO
DELETE FROM customers WHERE name = 'Cy'
GO
CREATE TABLE `order lines` (
  customer int unsigned, n int, price decimal(40,5), parent int, day date,
  UNIQUE KEY (n), KEY by_day (day),
  FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE ON UPDATE RESTRICT,
  CONSTRAINT up FOREIGN KEY (parent) REFERENCES `order lines` (n) ON DELETE NO ACTION ON UPDATE SET NULL
)
GO
INSERT INTO `order lines` VALUES (1, 2, 12345678901234567890123456789012345.12345, NULL, '0000-00-00'), (2, 1, 1.5, 2, '2020-02-29')
GO
CREATE TABLE days (id int AUTO_INCREMENT, day date NOT NULL, KEY by_day (day), KEY (id)) ENGINE=MyISAM
  PARTITION BY RANGE (YEAR(day)) (PARTITION old VALUES LESS THAN (2020), PARTITION rest VALUES LESS THAN MAXVALUE)
GO
INSERT INTO days (day) VALUES ('2019-01-01'), ('2021-01-01')
GO
CREATE TABLE log (what varchar(20), at year, t time(2), u uuid, b varbinary(4) DEFAULT 0x41)
GO
INSERT INTO log VALUES ('first', 2001, '-838:59:59.5', '123e4567-e89b-12d3-a456-426655440000', 0x00ff)
GO
CREATE FUNCTION twice(n int) RETURNS int DETERMINISTIC COMMENT 'doubles' BEGIN DECLARE m int; SET m = n * 2; RETURN m; END
GO
SET sql_mode = 'ANSI_QUOTES'; SET NAMES latin1; CREATE PROCEDURE forget(IN n int) SQL SECURITY INVOKER BEGIN DELETE FROM "log"; SELECT n; END
GO
CREATE VIEW z_spending AS SELECT c.name, twice(SUM(l.n)) AS spent FROM customers c JOIN `order lines` l ON l.customer = c.id GROUP BY c.name
GO
CREATE ALGORITHM = MERGE SQL SECURITY INVOKER VIEW a_best AS SELECT * FROM z_spending WHERE spent > 2
GO
CREATE TRIGGER second AFTER INSERT ON customers FOR EACH ROW BEGIN INSERT INTO log (what) VALUES ('second'); END
GO
CREATE TRIGGER z_first AFTER INSERT ON customers FOR EACH ROW PRECEDES second INSERT INTO log (what) VALUES ('z')
GO
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01 03:00:00' DO DELETE FROM log
