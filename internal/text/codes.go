package text

import (
	"fmt"
	"strconv"
	"strings"
)

// ParseCodes reads status or exit codes: "404,409", "1 2", or a range such as "300-303".
func ParseCodes(list string) ([]int, error) {
	var codes []int
	for entry := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		low, high, isRange := strings.Cut(entry, "-")
		if !isRange {
			high = low
		}
		first, lowErr := strconv.Atoi(low)
		last, highErr := strconv.Atoi(high)
		if lowErr != nil || highErr != nil || first > last || last > 999 {
			return nil, fmt.Errorf("%q is not a code from 0 to 999, or a range of them", entry)
		}
		for code := first; code <= last; code++ {
			codes = append(codes, code)
		}
	}
	return codes, nil
}
