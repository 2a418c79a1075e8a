"""The default decoy: an invented abstract, model-written, on a subject far from most studies' topics."""

TITLE = "Wool Prices and Bridge Tolls in a Late Medieval River Town"
ABSTRACT = (
    "Account rolls kept by the wardens of a stone bridge record every cart that crossed it during eighty years of the "
    "fifteenth century. We transcribe the surviving rolls and compare the tolls paid on wool with prices noted at the "
    "town's autumn fair. Traffic fell sharply after wet summers, when sheep rot thinned the upland flocks, and took "
    "about four seasons to recover. Merchants from the coast paid in silver, while local graziers often settled their "
    "debts in cheese, tallow or days of labour on the causeway. The wardens raised the toll twice, each time after a "
    "flood had carried away an arch. On both occasions carters turned to a ford three miles upstream, and the abbey "
    "that owned it built an inn there. Wills proved in the parish show that widows held a growing part of the trade. "
    "They lent sacks, rented out lofts and stood surety for their sons. Fullers and dyers gathered along the lower "
    "bank, where complaints about fouled water fill the court books. By the end of the period finished cloth had "
    "overtaken raw fleece among the goods that left the town. The bridge chapel was rebuilt from the proceeds, and its "
    "carved bosses still show shears and teasels. Masons' marks link the work to a lodge active at two neighbouring "
    "churches. Receipts for lime, timber and ale allow the building seasons to be dated almost to the week. We argue "
    "that the upkeep of crossings bound town and countryside together more closely than charters suggest. An appendix "
    "lists the wardens, their trades and the years in which they served."
)
