//! The least total cost over some variables, where each cost depends on a few of them. Variables
//! are eliminated one by one, so the answer is exact without trying every combination.

/// A cost for each combination of the values of `variables`, the last of which changes fastest.
#[derive(Clone, Debug)]
pub struct Table {
    pub variables: Vec<usize>,
    pub costs: Vec<u32>,
}

/// The values of every variable, for each combination of those of `variables`. The others are 0.
pub fn combinations<'a>(
    variables: &'a [usize],
    sizes: &'a [usize],
) -> impl Iterator<Item = Vec<usize>> + 'a {
    (0..variables.iter().map(|&variable| sizes[variable]).product()).map(move |mut index: usize| {
        let mut values = vec![0; sizes.len()];
        for &variable in variables.iter().rev() {
            (index, values[variable]) = (index / sizes[variable], index % sizes[variable]);
        }
        values
    })
}

/// The place of `values` among the [`combinations`] of `variables`.
pub fn position(variables: &[usize], sizes: &[usize], values: &[usize]) -> usize {
    variables.iter().fold(0, |index, &variable| index * sizes[variable] + values[variable])
}

/// The other variables of the tables that have `variable`.
fn neighbours(tables: &[Table], variable: usize) -> Vec<usize> {
    let sharing = tables.iter().filter(|table| table.variables.contains(&variable));
    let mut others: Vec<_> = sharing.flat_map(|table| table.variables.iter().copied()).collect();
    others.retain(|&other| other != variable);
    others.sort_unstable();
    others.dedup();
    others
}

/// The least sum of `tables`, when each variable that `fixed` gives a value has that value.
pub fn least(tables: &[Table], sizes: &[usize], fixed: &[Option<usize>]) -> u32 {
    let mut tables = tables.to_vec();
    let mut left: Vec<_> = (0..sizes.len()).collect();
    while let Some(place) = (0..left.len()).min_by_key(|&place| {
        neighbours(&tables, left[place]).iter().map(|&other| sizes[other]).product::<usize>()
    }) {
        let variable = left.swap_remove(place);
        let variables = neighbours(&tables, variable);
        let sharing: Vec<_> =
            tables.extract_if(.., |table| table.variables.contains(&variable)).collect();
        let options = fixed[variable].map_or(0..sizes[variable], |value| value..value + 1);
        let best = |mut values: Vec<usize>| {
            let total = |value| {
                values[variable] = value;
                sharing
                    .iter()
                    .map(|table| table.costs[position(&table.variables, sizes, &values)])
                    .sum()
            };
            options.clone().map(total).min().unwrap_or(0)
        };
        let costs = combinations(&variables, sizes).map(best).collect();
        tables.push(Table { variables, costs });
    }
    tables.iter().map(|table| table.costs[0]).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    #[test]
    fn elimination_agrees_with_trying_every_combination() {
        let (sizes, all) = ([2, 3, 2, 4, 3], [0, 1, 2, 3, 4]);
        let random = &mut Random(1);
        for _ in 0..100 {
            let mut table = |_| {
                let variables: Vec<_> = all.into_iter().filter(|_| random.below(5) < 2).collect();
                let costs =
                    combinations(&variables, &sizes).map(|_| random.below(9) as u32).collect();
                Table { variables, costs }
            };
            let tables: Vec<_> = (0..5).map(&mut table).collect();
            let total = |values: Vec<usize>| {
                tables
                    .iter()
                    .map(|table| table.costs[position(&table.variables, &sizes, &values)])
                    .sum()
            };
            let tried = combinations(&all, &sizes).filter(|values| values[1] == 2).map(total).min();
            assert_eq!(Some(least(&tables, &sizes, &[None, Some(2), None, None, None])), tried);
        }
    }
}
