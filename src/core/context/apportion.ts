/** Whole numbers in proportion to `weights` that add up to `total`. Weights that already do so come back unchanged. */
export function apportion(weights: readonly number[], total: number): number[] {
  const sum = weights.reduce((all, weight) => all + weight, 0);
  let [running, given] = [0, 0];
  return weights.map((weight) => {
    running += weight;
    const share = (sum === 0 ? 0 : Math.round((running / sum) * total)) - given;
    given += share;
    return share;
  });
}
