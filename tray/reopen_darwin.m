#import <Cocoa/Cocoa.h>
#include "_cgo_export.h"

// macOS starts no second process when the app is opened again, and tells the first one's delegate instead.
// That is systray's, which has no hook for it, so it inherits this.
@interface NSObject (OutboxReopen)
- (BOOL)applicationShouldHandleReopen:(NSApplication *)sender hasVisibleWindows:(BOOL)visible;
@end

@implementation NSObject (OutboxReopen)
- (BOOL)applicationShouldHandleReopen:(NSApplication *)sender hasVisibleWindows:(BOOL)visible {
  outboxReopen();
  return YES;
}
@end
