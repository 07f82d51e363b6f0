package selection

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the binary must know zones on a machine that has no database
)

// Window is the time from Since up to but not including Until. A zero edge is open.
type Window struct {
	Since, Until time.Time
}

// IsOpen reports whether the window holds all time.
func (w Window) IsOpen() bool { return w.Since.IsZero() && w.Until.IsZero() }

// Holds reports whether an instant is in the window. An unknown one is only in
// an open window.
func (w Window) Holds(at time.Time) bool {
	if at.IsZero() {
		return w.IsOpen()
	}
	return !at.Before(w.Since) && (w.Until.IsZero() || at.Before(w.Until))
}

// ParseWindow reads the values of --since and --until, either of which may be
// empty. Dates are in now's zone, and each includes its whole day.
func ParseWindow(since, until string, now time.Time) (Window, error) {
	var window Window
	var ok bool
	const expected = `is not a time; use a date (2026-03-01), a time (2026-03-01T14:30), an age (90m, 12h, 7d, 2w), "today" or "yesterday"`
	if window.Since, _, ok = parseTime(since, now); !ok {
		return Window{}, fmt.Errorf("--since: %q %s", since, expected)
	}
	if _, window.Until, ok = parseTime(until, now); !ok {
		return Window{}, fmt.Errorf("--until: %q %s", until, expected)
	}
	if !window.Until.IsZero() && !window.Since.Before(window.Until) {
		return Window{}, fmt.Errorf("--since %s is not before --until %s", since, until)
	}
	return window, nil
}

// parseTime returns the start and the end of a day, or an instant twice.
func parseTime(text string, now time.Time) (start, end time.Time, ok bool) {
	switch text {
	case "":
		return start, end, true
	case "today":
		text = now.Format(time.DateOnly)
	case "yesterday":
		text = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return startOfDay(day, now.Location()), startOfDay(day.AddDate(0, 0, 1), now.Location()), true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return at, at, true
		}
	}
	age, ok := parseAge(text)
	return now.Add(-age), now.Add(-age), ok
}

// startOfDay allows for zones whose clocks skip midnight when summer begins.
func startOfDay(day time.Time, zone *time.Location) time.Time {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	if start.Day() != day.Day() {
		_, start = start.ZoneBounds()
	}
	return start
}

func parseAge(text string) (time.Duration, bool) {
	for suffix, hours := range map[string]float64{"d": 24, "w": 7 * 24} {
		if number, found := strings.CutSuffix(text, suffix); found {
			count, err := strconv.ParseFloat(number, 64)
			if err != nil {
				return 0, false
			}
			text = strconv.FormatFloat(count*hours, 'f', -1, 64) + "h"
		}
	}
	age, err := time.ParseDuration(text)
	return age, err == nil && age > 0
}

// ParseZone reads the value of --tz: a zone's name, an offset such as +05:30,
// or nothing for the machine's own zone.
func ParseZone(name string) (*time.Location, error) {
	switch strings.ToLower(name) {
	case "", "local":
		return time.Local, nil
	case "utc":
		return time.UTC, nil
	}
	if at, err := time.Parse("-07:00", name); err == nil {
		_, offset := at.Zone()
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("--tz: %q is not a time zone; use a name such as Europe/Paris or UTC, or an offset such as +05:30", name)
	}
	return zone, nil
}
