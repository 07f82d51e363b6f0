package trajectory

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	"github.com/tracectl/tracectl/trace"
)

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// MarshalJSON writes the digits itself, as a float64 holds too few.
func (e epoch) MarshalJSON() ([]byte, error) {
	seconds, nanos := time.Time(e).Unix(), time.Time(e).Nanosecond()
	if seconds < 0 {
		return strconv.AppendFloat(nil, float64(seconds)+float64(nanos)/1e9, 'f', -1, 64), nil
	}
	digits := strconv.AppendInt(make([]byte, 0, 24), seconds, 10)
	if nanos == 0 {
		return digits, nil
	}
	return bytes.TrimRight(fmt.Appendf(digits, ".%09d", nanos), "0"), nil
}

// splitInterval puts a whole interval in an invocation, and half of one in our own keys.
func splitInterval(i trace.Interval) (*invocation, ownTimes) {
	if !i.Duration().Known {
		return nil, ownTimes(i)
	}
	return &invocation{epoch(i.Start), epoch(i.End)}, ownTimes{Inferred: i.Inferred}
}
