package main

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// byteSize is a flag such as 64KiB or 2GB.
type byteSize int64

var byteUnits = map[string]float64{
	"": 1, "b": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

func (s *byteSize) Set(text string) error {
	digits := strings.TrimRight(strings.ToLower(text), "kmgtib")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	size := number * byteUnits[strings.ToLower(text)[len(digits):]]
	if err != nil || math.IsNaN(size) || size < 1 || size > 1<<60 {
		return errors.New("want a size such as 4096, 64KiB or 2GB")
	}
	*s = byteSize(size)
	return nil
}

func (s *byteSize) String() string {
	for _, unit := range []string{"GiB", "MiB", "KiB"} {
		if size := byteSize(byteUnits[strings.ToLower(unit)]); *s != 0 && *s%size == 0 {
			return strconv.FormatInt(int64(*s/size), 10) + unit
		}
	}
	return strconv.FormatInt(int64(*s), 10)
}

func (*byteSize) Type() string { return "SIZE" }

// joinOptionalValues rewrites "--rollout PATH" and "--last N" with an equals
// sign, the only form in which the flag library takes a value that is optional.
func joinOptionalValues(args []string) []string {
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		_, notNumber := strconv.Atoi(args[i+1])
		if args[i] == "--rollout" && !strings.HasPrefix(args[i+1], "-") || args[i] == "--last" && notNumber == nil {
			args = slices.Concat(args[:i], []string{args[i] + "=" + args[i+1]}, args[i+2:])
		}
	}
	return args
}

// complete offers fixed values for a flag.
func complete(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist, which the tests would show.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
