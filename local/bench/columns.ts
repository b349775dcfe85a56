// A whole `tieout run` with five further columns against a FULL JOIN on the same columns.
import { type ExtraColumn, ORDERS, seedBooks, seedWarehouse, tieoutCommand, withShop } from '../seed/busy-day.ts';
import { fullJoin } from './peers/full-join.ts';
import { raceJoin } from './peers/race.ts';

const WRONG_STATUSES = 100;

const COLUMNS: ExtraColumn[] = [
  [
    'status',
    ['VARCHAR(16) NOT NULL', "ELT(1 + id % 3, 'paid', 'shipped', 'refunded')"],
    [
      'LowCardinality(String)',
      `if(id % ${ORDERS / WRONG_STATUSES} = 17, 'new', ['paid', 'shipped', 'refunded'][1 + id % 3])`,
    ],
  ],
  ['tax', ['DECIMAL(18, 2) NOT NULL', 'id % 4000 * 0.01'], ['Decimal(18, 4)', 'toDecimal64(id % 4000, 2) / 100']],
  ['shop_id', ['INT NOT NULL', 'id * 31 % 5000'], ['UInt32', 'id * 31 % 5000']],
  ['paid_at', ['DATETIME NOT NULL', 'at + INTERVAL id % 600 SECOND'], ["DateTime('Asia/Tokyo')", 'at + id % 600']],
  ['coupon', ['VARCHAR(32) NOT NULL', "CONCAT('coupon-', id % 9973)"], ['String', "concat('coupon-', id % 9973)"]],
];

export default (): Promise<boolean> =>
  withShop(async (shop) => {
    const seeding = { columns: COLUMNS };
    await Promise.all([seedBooks(shop, 'orders', ORDERS, seeding), seedWarehouse(shop, 'orders', ORDERS, seeding)]);
    const columns = COLUMNS.map(([name]) => name);
    const command = tieoutCommand(shop, 'orders', 'orders', { key: 'id', columns });
    const join = (): Promise<number> => fullJoin(shop, 'orders', 'orders', columns);
    return (await raceJoin('five further columns', command, join, WRONG_STATUSES)).factor >= 1;
  });
