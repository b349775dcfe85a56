/** A dimension, and its place among each side's; -1 where a side lacks it. */
export interface Dimension {
  name: string;
  inBusiness: number;
  inWarehouse: number;
}

/** Equal names are one dimension. So are those at the same place of equally long lists, as with the parts of a key. */
export function pairDimensions(business: string[], warehouse: string[]): Dimension[] {
  const paired = business.map((name, place) => {
    const byPlace = business.length === warehouse.length && !business.includes(warehouse[place] ?? '') ? place : -1;
    return { name, inBusiness: place, inWarehouse: warehouse.includes(name) ? warehouse.indexOf(name) : byPlace };
  });
  const unpaired = warehouse.map((name, place) => ({ name, inBusiness: -1, inWarehouse: place }));
  return [...paired, ...unpaired.filter((one) => paired.every(({ inWarehouse }) => inWarehouse !== one.inWarehouse))];
}

export const isOnBothSides = ({ inBusiness, inWarehouse }: Dimension): boolean => inBusiness >= 0 && inWarehouse >= 0;
