-- One row per attributed idea and component that has shares: the paper whose removal moves the text most.
-- key: idea_id, scorer, component
-- paper_id: The leading paper; the earlier position wins a tie.
-- share: Its part of the component's attribution, from 0 to 1.
-- tied: True where another paper has exactly the same share.
select
    study, idea_id, scorer, proxy, component, paper_id, position, share,
    coalesce(lead(share) over by_share = share, false) as tied
from attributions
where share is not null
window by_share as (partition by study, idea_id, scorer, component order by share desc, position)
qualify row_number() over by_share = 1
order by idea_id, scorer, component
