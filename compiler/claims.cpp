#include "compiler/claims.h"

#include <algorithm>
#include <span>
#include <utility>

namespace teracl::compiler {
namespace {

thread_local Claims* current = nullptr;

// For functions that give zero once they hold the lock.
int note_lock(int error, void* lock, Claims::Release unlock) {
  if (error == 0 && current != nullptr) current->add(lock, unlock);
  return error;
}

void* note_release(void* object) {
  if (current != nullptr) current->remove(object);
  return object;
}

}  // namespace

Claims::Claims() : outer_(std::exchange(current, this)) {}

Claims::~Claims() { current = outer_; }

void Claims::add(void* object, Release release) {
  if (count_ < held_.size()) held_.at(count_++) = {object, release};
}

void Claims::remove(const void* object) {
  const std::span held(held_.data(), count_);
  if (const auto found = std::ranges::find(held, object, &Claim::object); found != held.end()) {
    *found = held_.at(--count_);
  }
}

void Claims::give_up() {
  for (const auto [object, release] : std::span(held_.data(), std::exchange(count_, 0))) release(object);
}

// The linker sends the calls of these here, LLVM's and Clang's too. glibc's longjmp resets a pthread_once by itself.
int real_lock_mutex(void*) asm("__real_pthread_mutex_lock");
int real_unlock_mutex(void*) asm("__real_pthread_mutex_unlock");
int real_lock_to_read(void*) asm("__real_pthread_rwlock_rdlock");
int real_lock_to_write(void*) asm("__real_pthread_rwlock_wrlock");
int real_unlock_rwlock(void*) asm("__real_pthread_rwlock_unlock");
int real_begin_static(void*) asm("__real___cxa_guard_acquire");
void real_end_static(void*) asm("__real___cxa_guard_release");
void real_cancel_static(void*) asm("__real___cxa_guard_abort");
int wrap_lock_mutex(void*) asm("__wrap_pthread_mutex_lock");
int wrap_unlock_mutex(void*) asm("__wrap_pthread_mutex_unlock");
int wrap_lock_to_read(void*) asm("__wrap_pthread_rwlock_rdlock");
int wrap_lock_to_write(void*) asm("__wrap_pthread_rwlock_wrlock");
int wrap_unlock_rwlock(void*) asm("__wrap_pthread_rwlock_unlock");
int wrap_begin_static(void*) asm("__wrap___cxa_guard_acquire");
void wrap_end_static(void*) asm("__wrap___cxa_guard_release");
void wrap_cancel_static(void*) asm("__wrap___cxa_guard_abort");

int wrap_lock_mutex(void* lock) { return note_lock(real_lock_mutex(lock), lock, real_unlock_mutex); }
int wrap_unlock_mutex(void* lock) { return real_unlock_mutex(note_release(lock)); }
int wrap_lock_to_read(void* lock) { return note_lock(real_lock_to_read(lock), lock, real_unlock_rwlock); }
int wrap_lock_to_write(void* lock) { return note_lock(real_lock_to_write(lock), lock, real_unlock_rwlock); }
int wrap_unlock_rwlock(void* lock) { return real_unlock_rwlock(note_release(lock)); }

int wrap_begin_static(void* flag) {
  const int must_initialise = real_begin_static(flag);
  if (must_initialise != 0 && current != nullptr) {
    current->add(flag, [](void* begun) {
      real_cancel_static(begun);
      return 0;
    });
  }
  return must_initialise;
}
void wrap_end_static(void* flag) { real_end_static(note_release(flag)); }
void wrap_cancel_static(void* flag) { real_cancel_static(note_release(flag)); }

}  // namespace teracl::compiler
