package queue

import (
	"strconv"
	"strings"
)

// Cursor is an event's place among all events. Zero comes before the first that is kept.
type Cursor int64

// ParseCursor reads a cursor.
func ParseCursor(s string) (Cursor, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(s), 10, 63)
	if err != nil {
		return 0, Invalidf("%s takes the cursor of an event, or 0 for the start", Field("since"))
	}
	return Cursor(n), nil
}

// Event says that an item has become done, failed, paused or cancelled.
type Event struct {
	Cursor Cursor
	Item   Item // with the state that it came to then
}
