package join

// zerosAtOnce is how many rows flagZeroGroups takes in one step.
const zerosAtOnce = 16

// flagZeros sets the flag of each row that is 0, which an outer join has for a row with no match.
func flagZeros(flags []bool, rows []uint32) []bool {
	flags = flags[:len(rows)]
	whole := len(rows) &^ (zerosAtOnce - 1)
	flagZeroGroups(flags[:whole], rows[:whole])
	flagEachZero(flags[whole:], rows[whole:])
	return flags
}

func flagEachZero(flags []bool, rows []uint32) {
	flags = flags[:len(rows)]
	for i, row := range rows {
		flags[i] = row == 0
	}
}
