const COUPONS = { WINTER: { percent: 10 } };

export function discountOf(code) {
  return `${COUPONS[code].percent}% off`;
}
