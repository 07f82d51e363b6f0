//go:build !linux

package main

func preferHugePages() {}

func isMemoryCapped() bool { return false }
