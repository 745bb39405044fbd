package alarm

import "time"

// CheckEvery is how often to look for a jump while anything waits for a time.
const CheckEvery = 15 * time.Second

// Drift compares the wall clock with the monotonic one that Go's timers follow.
// They part when the machine sleeps and when someone sets the time.
type Drift struct {
	wall, monotonic time.Time
}

// Jump takes the wall clock's reading, and returns how far it has jumped since the last, or zero.
func (d *Drift) Jump(wall time.Time) time.Duration {
	last := *d
	*d = Drift{wall.Round(0), time.Now()}
	jump := d.wall.Sub(last.wall) - d.monotonic.Sub(last.monotonic)
	if last.wall.IsZero() || jump.Abs() < time.Second {
		return 0
	}
	return jump
}
