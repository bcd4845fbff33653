/* Models USB webcams for one process, below OpenCV's real V4L2 back end. Load it with LD_PRELOAD.
 *
 * webcam.py fills the folder that $MODELLED_WEBCAMS names, and changes it while the process runs:
 *
 *   dev/videoN         stands for /dev/videoN. It links to a camera's folder, and is removed to unplug it.
 *   sys/videoN         stands for /sys/class/video4linux/videoN.
 *   CAMERA/modes       has one line for each mode: "FOURCC WIDTH HEIGHT FPS". The first is the default.
 *   CAMERA/FOURCC_WxH  is a folder of frames, named 0, 1, 2 and so on. They are shown in a loop.
 *   CAMERA/metadata    if it exists, marks the second node of a webcam, which gives no video.
 *   CAMERA/busy, CAMERA/stalled, CAMERA/forbidden   switch a fault on for as long as they exist.
 *   CAMERA/streaming   is written here, and holds the mode of the latest stream.
 *
 * The requests are answered as Linux's uvcvideo driver answers them. An open device is a timerfd, so that
 * select() wakes when a frame is due. The buffers are slots in a memfd.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum { MAX_DESCRIPTORS = 1024, MAX_MODES = 32, MAX_BUFFERS = 8, SLOT_BYTES = 16 << 20 };
static const int64_t SECOND = 1000000000;

struct mode {
    char fourcc[5];
    int width, height, fps;
};

struct device {
    int timer, folder, memory; /* file descriptors */
    char node[PATH_MAX];
    struct mode modes[MAX_MODES], *mode;
    int mode_count, buffer_count, frame_count;
    bool streaming;
    int64_t started, last_frame;
    /* The buffers that wait for a frame, oldest first, each with the time at which it was queued. */
    struct { unsigned index; int64_t since; } queue[MAX_BUFFERS];
    int queued;
};

static struct device *devices[MAX_DESCRIPTORS];

static struct device *device_of(int fd) { return fd >= 0 && fd < MAX_DESCRIPTORS ? devices[fd] : NULL; }
static bool has(struct device *device, const char *file) { return !faccessat(device->folder, file, F_OK, 0); }
static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static int fail(int error) {
    errno = error;
    return -1;
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* Modes */

static uint32_t pixel_format(const struct mode *mode) {
    return v4l2_fourcc(mode->fourcc[0], mode->fourcc[1], mode->fourcc[2], mode->fourcc[3]);
}

static uint32_t buffer_bytes(const struct mode *mode) { return mode->width * mode->height * 2; }

static void describe_format(struct v4l2_pix_format *format, const struct mode *mode) {
    *format = (struct v4l2_pix_format){
        .width = mode->width,
        .height = mode->height,
        .pixelformat = pixel_format(mode),
        .field = V4L2_FIELD_NONE,
        .bytesperline = pixel_format(mode) == V4L2_PIX_FMT_MJPEG ? 0 : mode->width * 2,
        .sizeimage = buffer_bytes(mode),
    };
}

/* An unknown pixel format becomes the default one. The size that leaves the least area uncovered wins. */
static struct mode *nearest_format(struct device *device, const struct v4l2_pix_format *asked) {
    struct mode *end = device->modes + device->mode_count, *best = NULL;
    uint32_t format = pixel_format(device->modes);
    for (struct mode *mode = device->modes; mode < end; mode++)
        if (pixel_format(mode) == asked->pixelformat) format = asked->pixelformat;
    int64_t least = INT64_MAX, width = asked->width, height = asked->height;
    for (struct mode *mode = device->modes; mode < end; mode++) {
        int64_t shared = (width < mode->width ? width : mode->width) * (height < mode->height ? height : mode->height);
        int64_t distance = mode->width * mode->height + width * height - 2 * shared;
        if (pixel_format(mode) == format && distance < least) least = distance, best = mode;
    }
    return best;
}

static struct mode *nearest_rate(struct device *device, struct v4l2_fract interval) {
    struct mode *best = device->mode;
    int fps = interval.numerator ? interval.denominator / interval.numerator : 0;
    for (struct mode *mode = device->modes; mode < device->modes + device->mode_count; mode++)
        if (pixel_format(mode) == pixel_format(best) && mode->width == best->width &&
            mode->height == best->height && abs(mode->fps - fps) < abs(best->fps - fps))
            best = mode;
    return best;
}

/* Streaming */

static int open_frame(struct device *device, int number) {
    char name[64];
    snprintf(name, sizeof name, "%s_%dx%d/%d", device->mode->fourcc, device->mode->width, device->mode->height, number);
    return openat(device->folder, name, O_RDONLY | O_CLOEXEC);
}

static int64_t frame_time(struct device *device, int64_t frame) {
    return device->started + frame * SECOND / device->mode->fps;
}

/* A buffer takes the first frame after it was queued, and keeps that frame however late it is fetched. */
static int64_t next_frame(struct device *device) {
    int64_t frame = (device->queue[0].since - device->started) * device->mode->fps / SECOND + 1;
    return frame > device->last_frame ? frame : device->last_frame + 1;
}

/* Make the descriptor readable when the next frame is due. A stalled camera wakes its reader once a second,
 * so that it notices a change in the folder. OpenCV then tries ten times, and so blocks as long as usual. */
static void set_timer(struct device *device) {
    int64_t due = 0;
    if (device->streaming && device->queued)
        due = has(device, "stalled") ? now() + SECOND : frame_time(device, next_frame(device));
    struct itimerspec timer = {.it_value = {due / SECOND, due % SECOND}};
    timerfd_settime(device->timer, TFD_TIMER_ABSTIME, &timer, NULL);
}

static void describe_buffer(struct device *device, struct v4l2_buffer *buffer) {
    buffer->length = buffer_bytes(device->mode);
    buffer->m.offset = buffer->index * SLOT_BYTES;
    buffer->flags = V4L2_BUF_FLAG_MAPPED | V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
}

static int start_stream(struct device *device) {
    int file;
    for (device->frame_count = 0; (file = open_frame(device, device->frame_count)) >= 0; device->frame_count++)
        close(file);
    if (!device->frame_count) return fail(EIO);
    file = openat(device->folder, "streaming", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    dprintf(file, "%s %dx%d@%d", device->mode->fourcc, device->mode->width, device->mode->height, device->mode->fps);
    close(file);
    device->streaming = true;
    device->started = now();
    device->last_frame = 0;
    return 0;
}

static int queue_buffer(struct device *device, unsigned index) {
    if (index >= (unsigned)device->buffer_count) return fail(EINVAL);
    for (int i = 0; i < device->queued; i++)
        if (device->queue[i].index == index) return fail(EINVAL);
    device->queue[device->queued].index = index;
    device->queue[device->queued++].since = now();
    return 0;
}

static int dequeue_buffer(struct device *device, struct v4l2_buffer *buffer) {
    if (!device->streaming) return fail(EINVAL);
    if (!device->queued || has(device, "stalled")) return fail(EAGAIN);
    int64_t frame = next_frame(device), time = frame_time(device, frame);
    if (time > now()) return fail(EAGAIN);
    buffer->index = device->queue[0].index;
    memmove(device->queue, device->queue + 1, --device->queued * sizeof *device->queue);
    describe_buffer(device, buffer);
    buffer->sequence = device->last_frame = frame;
    buffer->timestamp = (struct timeval){time / SECOND, time % SECOND / 1000};

    void *slot = mmap(NULL, buffer->length, PROT_WRITE, MAP_SHARED, device->memory, buffer->m.offset);
    int file = open_frame(device, frame % device->frame_count);
    buffer->bytesused = read(file, slot, buffer->length);
    close(file);
    return munmap(slot, buffer->length);
}

/* Requests */

/* A descriptor stays dead after its camera was unplugged, even if another has taken the number. */
static bool is_plugged_in(struct device *device) {
    struct stat linked, own;
    return !fstatat(AT_FDCWD, device->node, &linked, 0) && !fstat(device->folder, &own) && linked.st_ino == own.st_ino;
}

/* The first descriptor to change a setting owns the camera, until it frees its buffers or is closed. */
static bool may_configure(struct device *device) {
    return !device->streaming && !has(device, "busy") && !flock(device->folder, LOCK_EX | LOCK_NB);
}

static int answer(struct device *device, unsigned request, void *argument) {
    if (!is_plugged_in(device)) return fail(ENODEV);
    bool is_metadata = has(device, "metadata");
    if (request == VIDIOC_QUERYCAP) {
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            .driver = "uvcvideo",
            .capabilities = V4L2_CAP_DEVICE_CAPS | V4L2_CAP_STREAMING | V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_META_CAPTURE,
            .device_caps = V4L2_CAP_STREAMING | (is_metadata ? V4L2_CAP_META_CAPTURE : V4L2_CAP_VIDEO_CAPTURE),
        };
        return 0;
    }
    if (is_metadata) return fail(EINVAL);

    struct v4l2_pix_format *format = &((struct v4l2_format *)argument)->fmt.pix;
    struct v4l2_captureparm *rate = &((struct v4l2_streamparm *)argument)->parm.capture;
    struct v4l2_requestbuffers *buffers = argument;
    switch (request) {
    case VIDIOC_S_FMT:
        if (device->buffer_count || !may_configure(device)) return fail(EBUSY);
        device->mode = nearest_format(device, format);
        /* fall through */
    case VIDIOC_G_FMT:
        describe_format(format, device->mode);
        return 0;
    case VIDIOC_S_PARM:
        if (!may_configure(device)) return fail(EBUSY);
        device->mode = nearest_rate(device, rate->timeperframe);
        /* fall through */
    case VIDIOC_G_PARM:
        *rate = (struct v4l2_captureparm){.capability = V4L2_CAP_TIMEPERFRAME, .timeperframe = {1, device->mode->fps}};
        return 0;
    case VIDIOC_REQBUFS:
        if (!may_configure(device)) return fail(EBUSY);
        device->buffer_count = buffers->count = buffers->count < MAX_BUFFERS ? buffers->count : MAX_BUFFERS;
        device->queued = 0;
        return buffers->count ? 0 : flock(device->folder, LOCK_UN);
    case VIDIOC_QUERYBUF:
        describe_buffer(device, argument);
        return 0;
    case VIDIOC_QBUF:
        return queue_buffer(device, ((struct v4l2_buffer *)argument)->index);
    case VIDIOC_DQBUF:
        return dequeue_buffer(device, argument);
    case VIDIOC_STREAMON:
        return start_stream(device);
    case VIDIOC_STREAMOFF:
        device->streaming = false;
        device->queued = 0;
        return 0;
    default:
        return fail(ENOTTY);
    }
}

/* Paths */

/* Return the path that stands for a camera's file in /dev or /sys, or else the path itself. */
static const char *redirect(const char *path) {
    static __thread char moved[PATH_MAX];
    static const char sys[] = "/sys/class/video4linux";
    const char *root = getenv("MODELLED_WEBCAMS");
    if (root && starts_with(path, "/dev/video"))
        snprintf(moved, sizeof moved, "%s%s", root, path);
    else if (root && starts_with(path, sys))
        snprintf(moved, sizeof moved, "%s/sys%s", root, path + strlen(sys));
    else
        return path;
    return moved;
}

static bool is_forbidden(const char *path) {
    char marker[PATH_MAX + 16];
    if (!starts_with(path, "/dev/video")) return false;
    snprintf(marker, sizeof marker, "%s/forbidden", redirect(path));
    return !faccessat(AT_FDCWD, marker, F_OK, 0);
}

static int open_device(const char *node) {
    int folder = openat(AT_FDCWD, node, O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return -1;
    struct device *device = calloc(1, sizeof *device);
    strcpy(device->node, node);
    device->folder = folder;
    device->mode = device->modes;
    FILE *modes = fdopen(openat(folder, "modes", O_RDONLY | O_CLOEXEC), "r");
    for (struct mode *mode = device->modes; device->mode_count < MAX_MODES; mode++, device->mode_count++)
        if (fscanf(modes, "%4s %d %d %d", mode->fourcc, &mode->width, &mode->height, &mode->fps) != 4) break;
    fclose(modes);
    device->memory = memfd_create("webcam", MFD_CLOEXEC);
    device->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (device->timer >= MAX_DESCRIPTORS || ftruncate(device->memory, MAX_BUFFERS * SLOT_BYTES)) abort();
    devices[device->timer] = device;
    return device->timer;
}

/* The functions of the C library that this file replaces */

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t permissions = va_arg(rest, mode_t);
    va_end(rest);
    if (is_forbidden(path)) return fail(EACCES);
    if (starts_with(path, "/dev/video")) return open_device(redirect(path));
    return openat(AT_FDCWD, redirect(path), flags, permissions);
}

int close(int fd) {
    struct device *device = device_of(fd);
    if (device) {
        devices[fd] = NULL;
        close(device->folder);
        close(device->memory);
        free(device);
    }
    return syscall(SYS_close, fd);
}

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    struct device *device = device_of(fd);
    if (!device) return syscall(SYS_ioctl, fd, request, argument);
    int result = answer(device, request, argument), error = errno;
    set_timer(device);
    errno = error;
    return result;
}

void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset) {
    struct device *device = device_of(fd);
    return (void *)syscall(SYS_mmap, address, length, protection, flags, device ? device->memory : fd, offset);
}

DIR *opendir(const char *path) {
    DIR *(*real_opendir)(const char *) = dlsym(RTLD_NEXT, "opendir");
    char dev[PATH_MAX];
    snprintf(dev, sizeof dev, "%s/dev", getenv("MODELLED_WEBCAMS") ?: "");
    return real_opendir(strcmp(path, "/dev") ? redirect(path) : dev);
}

int access(const char *path, int mode) {
    return mode != F_OK && is_forbidden(path) ? fail(EACCES) : faccessat(AT_FDCWD, redirect(path), mode, 0);
}

ssize_t readlink(const char *path, char *target, size_t size) {
    return readlinkat(AT_FDCWD, redirect(path), target, size);
}

int stat64(const char *path, struct stat64 *status) { return fstatat64(AT_FDCWD, redirect(path), status, 0); }

int lstat64(const char *path, struct stat64 *status) {
    return fstatat64(AT_FDCWD, redirect(path), status, AT_SYMLINK_NOFOLLOW);
}

/* Programs that were built for large files, or for a C library older than 2.33, call these names. */
int open64(const char *, int, ...) __attribute__((alias("open")));
void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));
int __xstat64(int, const char *, struct stat64 *), __lxstat64(int, const char *, struct stat64 *);
int __xstat64(int version, const char *path, struct stat64 *status) { return (void)version, stat64(path, status); }
int __lxstat64(int version, const char *path, struct stat64 *status) { return (void)version, lstat64(path, status); }
