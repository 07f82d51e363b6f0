package otlp

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tracectl/tracectl/internal/upload/transport"
)

// A unary gRPC call is one HTTP/2 request with a framed body, and a status in
// the trailers. Making it here shares the retries and the rules for keys, and
// spares every command the size and the start-up work of grpc-go.

const (
	frameHead   = 5
	maxResponse = 4 << 20
)

var grpcCodes = [...]string{
	"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED",
	"RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
}

func (d *Destination) postGRPC(ctx context.Context, request transport.Request) (partial partialSuccess, err error) {
	request.Header.Set("Content-Type", "application/grpc")
	request.Header.Set("Te", "trailers")
	request.Header.Set("Grpc-Timeout", strconv.FormatInt(min(max(d.config.transport.Timeout.Milliseconds(), 1), 1e8-1), 10)+"m")
	var compressed byte
	if d.config.gzip {
		request.Header.Set("Grpc-Encoding", "gzip")
		if !d.client.DryRun() {
			request.Body, compressed = transport.Gzip(request.Body), 1
		}
	}
	request.Body = append(binary.BigEndian.AppendUint32([]byte{compressed}, uint32(len(request.Body))), request.Body...)
	request.Check = func(reply *transport.Reply) error {
		if err := d.checkStatus(reply); err != nil {
			return err
		}
		response, err := unframe(reply.Body)
		partial = protoPartial(response)
		return err
	}
	if _, err = d.client.Do(ctx, request); err != nil && transport.StatusOf(err) != 0 {
		err = fmt.Errorf("%w; if this is an HTTP receiver, use --protocol %s", err, HTTPProtobuf)
	}
	return partial, err
}

func (d *Destination) checkStatus(reply *transport.Reply) error {
	// A refusal may have headers alone.
	get := func(name string) string { return cmp.Or(reply.Trailer.Get(name), reply.Header.Get(name)) }
	code, err := strconv.Atoi(get("Grpc-Status"))
	if err != nil || code < 0 || code >= len(grpcCodes) {
		return errors.New("the reply has no gRPC status; check the endpoint and the protocol")
	}
	if code == 0 {
		return nil
	}
	message := get("Grpc-Message")
	if decoded, err := url.PathUnescape(message); err == nil {
		message = decoded
	}
	err = fmt.Errorf("%s: %s", grpcCodes[code], d.client.Quote(message))
	wait := retryDelay(get("Grpc-Status-Details-Bin"))
	switch grpcCodes[code] {
	case "CANCELLED", "DEADLINE_EXCEEDED", "ABORTED", "OUT_OF_RANGE", "UNAVAILABLE", "DATA_LOSS":
		return transport.Retry(err, wait)
	case "RESOURCE_EXHAUSTED":
		// Without a delay it means that the request is too large.
		if wait != transport.Backoff {
			return transport.Retry(err, wait)
		}
	}
	return err
}

// retryDelay finds the RetryInfo among the details of a google.rpc.Status.
func retryDelay(details string) time.Duration {
	status, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(details, "=")) // Damaged details name no delay.
	for _, detail := range transport.ProtoFields(status, 3) {
		if bytes.HasSuffix(field(detail, 1), []byte("/google.rpc.RetryInfo")) {
			delay := field(field(detail, 2), 1)
			return time.Duration(number(delay, 1))*time.Second + time.Duration(number(delay, 2))
		}
	}
	return transport.Backoff
}

func unframe(body []byte) ([]byte, error) {
	if len(body) < frameHead || uint64(binary.BigEndian.Uint32(body[1:])) != uint64(len(body)-frameHead) {
		return nil, errors.New("the reply is not one gRPC message, so it is not known what arrived")
	}
	if body[0] == 0 || len(body) == frameHead {
		return body[frameHead:], nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(body[frameHead:]))
	if err != nil {
		return nil, fmt.Errorf("the reply cannot be decompressed: %w", err)
	}
	return io.ReadAll(io.LimitReader(reader, maxResponse))
}
