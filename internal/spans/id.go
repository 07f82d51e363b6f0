package spans

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
)

// The sizes of ids in bytes, which are OpenTelemetry's.
const (
	traceIDSize = 16
	spanIDSize  = 8
)

// hashID derives an id from names alone, never from positions or content, so
// that it stays the same when a session grows.
func hashID(size int, parts ...string) string {
	input := make([]byte, 0, 256)
	for _, part := range parts {
		input = append(binary.AppendUvarint(input, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(input)
	return hex.EncodeToString(sum[:size])
}

// ParseParent returns the ids in a W3C traceparent.
func ParseParent(traceparent string) (traceID, spanID string, err error) {
	fields := strings.Split(strings.ToLower(strings.TrimSpace(traceparent)), "-")
	// Later versions may add fields.
	valid := len(fields) >= 4 && isHex(fields[0], 1) && fields[0] != "ff" && (fields[0] != "00" || len(fields) == 4) &&
		isID(fields[1], traceIDSize) && isID(fields[2], spanIDSize) && isHex(fields[3], 1)
	if !valid {
		return "", "", fmt.Errorf("%q is not a W3C traceparent: write 00-TRACE-SPAN-01, with 32 and 16 hex digits that are not all zero", traceparent)
	}
	return fields[1], fields[2], nil
}

func isHex(s string, size int) bool {
	return len(s) == 2*size && strings.Trim(s, "0123456789abcdef") == ""
}

func isID(s string, size int) bool { return isHex(s, size) && strings.Trim(s, "0") != "" }
