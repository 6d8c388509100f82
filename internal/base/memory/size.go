package memory

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ParseSize reads a size as Spark does: a whole number and a unit of any letter case,
// where every unit is binary ("64MB" and "64m" are 64 MiB) and no unit means bytes.
func ParseSize(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(lower, "bkmgtpi")
	shift, known := map[string]int{
		"": 0, "b": 0, "k": 10, "kb": 10, "kib": 10, "m": 20, "mb": 20, "mib": 20, "g": 30, "gb": 30, "gib": 30,
		"t": 40, "tb": 40, "tib": 40, "p": 50, "pb": 50, "pib": 50,
	}[lower[len(digits):]]
	n, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
	if !known || err != nil || n > math.MaxInt64>>shift || n < math.MinInt64>>shift {
		return 0, fmt.Errorf("%q is not a size; write a whole number and a unit, such as 512MB or 4GB", text)
	}
	return n << shift, nil
}

// FormatSize writes a size for people: "572.0 MiB".
func FormatSize(n int64) string {
	size := float64(n)
	unit := 0
	for ; size >= 1024; unit++ {
		size /= 1024
	}
	if unit == 0 {
		return fmt.Sprintf("%d B", n)
	}
	return fmt.Sprintf("%.1f %ciB", size, " KMGTPE"[unit])
}
