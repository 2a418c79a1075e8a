-- The 95% intervals that models share. Each aggregates one row per independent unit, such as a topic, whose `total`
-- is a sum over its `n` observations. The estimate is the sum of the totals over the sum of the n.

-- As `critical` in methods/statistics/inference.py: a table, then the Cornish-Fisher series of Student's quantile.
create or replace temp macro t_series(df) as
    1.959964 + 2.372271 / df + 2.822499 / pow(df, 2) + 2.555850 / pow(df, 3) + 1.589534 / pow(df, 4);

create or replace temp macro critical(units) as if(
    units > 28,
    t_series((units + 3) / 4),
    [
        null, null, 12.706205, 4.948848, 4.302653, 3.875480, 3.574655, 3.352545, 3.182446, 3.048340,
        2.940089, 2.850989, 2.776445, 2.713206, 2.658912, 2.611813, 2.570582, 2.534197, 2.501859, 2.472933,
        2.446912, 2.423381, 2.402002, 2.382494, 2.364624, 2.348195, 2.333040, 2.319017
    ][units]
);

create or replace temp macro units_of(n) as count(*) filter (where n > 0);

create or replace temp macro ratio(total, n) as sum(total order by total) / nullif(sum(n), 0);

create or replace temp macro ratio_variance(total, n) as greatest(
    0,
    var_samp(total order by total) filter (where n > 0)
        - 2 * ratio(total, n) * covar_samp(total, n order by total, n) filter (where n > 0)
        + pow(ratio(total, n), 2) * var_samp(n order by n) filter (where n > 0)
) * units_of(n) / nullif(pow(sum(n), 2), 0);

create or replace temp macro too_few(n) as if(units_of(n) < 3, 'fewer than three topics', null);

create or replace temp macro around(value, margin, least_, most, reason) as {
    'low': if(reason is null, greatest(least_, value - margin), null),
    'high': if(reason is null, least(most, value + margin), null),
    'reason': reason
};

-- Of the mean of a quantity that lies between `least_` and `most`.
create or replace temp macro mean_interval(total, n, least_, most) as around(
    ratio(total, n),
    critical(units_of(n)) * sqrt(ratio_variance(total, n)),
    least_,
    most,
    coalesce(too_few(n), if(ratio_variance(total, n) < 1e-15, 'the same in every topic', null))
);

create or replace temp macro wilson(p, pull, reason) as
    around((p + pull / 2) / (1 + pull), sqrt(pull * p * (1 - p) + pull * pull / 4) / (1 + pull), 0, 1, reason);

-- Of the share of hits: Wilson's, at the number of independent trials that the spread between units implies.
create or replace temp macro share_interval(hits, n) as wilson(
    ratio(hits, n),
    pow(critical(units_of(n)), 2) / least(
        nullif(sum(n), 0),
        nullif(ratio(hits, n) * (1 - ratio(hits, n)), 0) / nullif(ratio_variance(hits, n), 0)
    ),
    too_few(n)
);
