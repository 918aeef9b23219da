// The shop that every Node program serves: its instructions and its tools.

export const instructions = "You take orders in a tea shop.";

/** @type {Record<string, number>} */
const pence = { tea: 250, "crème brûlée": 475 };

/** @param {{item: string}} args */
export function getPrice({ item }) {
  return `${item} costs ${pence[item]}p`;
}

/** @param {{items: string[], table: number}} args */
export function placeOrder({ items, table }) {
  return `table ${table} owes ${items.reduce((sum, item) => sum + pence[item], 0)}p`;
}

/** @type {Record<string, (args: any) => string>} */
export const functions = { get_price: getPrice, place_order: placeOrder };

/** @type {{name: string, schema: {type: "object", properties: object, required: string[]}}[]} */
export const tools = [
  {
    name: "get_price",
    schema: { type: "object", properties: { item: { type: "string" } }, required: ["item"] },
  },
  {
    name: "place_order",
    schema: {
      type: "object",
      properties: { items: { type: "array", items: { type: "string" } }, table: { type: "integer" } },
      required: ["items", "table"],
    },
  },
];
